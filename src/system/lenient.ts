import * as z from 'zod/mini';

/** For a field that another program writes: when it changes shape, it is lost alone. */
export function lenient<T>(shape: z.ZodMiniType<T>): z.ZodMiniCatch<z.ZodMiniOptional<z.ZodMiniType<T>>> {
  return z.catch(z.optional(shape), undefined);
}
