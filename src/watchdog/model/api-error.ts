import * as z from 'zod/mini';
import { FAULTS, type Fault } from '../../config/faults.ts';

/** The kinds of error that have advice of their own. */
const FAULT_OF_KIND = {
  authentication_failed: 'LOGIN_EXPIRED',
  bad_key: 'LOGIN_EXPIRED',
  no_access: 'LOGIN_EXPIRED',
  no_credit: 'BILLING_ERROR',
  rate_limit: 'USAGE_LIMIT',
  context_full: 'CONTEXT_FULL',
  /** One model is at its limit, or cannot be used. */
  model: 'API_ERROR',
  throttled: 'API_ERROR',
  /** The API refused the request for its content. */
  refused: 'API_ERROR',
  /** The same refusal came twice in a row, so its cause is in the conversation. */
  poisoned: 'API_ERROR',
} satisfies Record<string, Fault>;
export type ErrorKind = keyof typeof FAULT_OF_KIND;

export const ApiError = z.lazy(() =>
  z.object({
    /** An ErrorKind, or else Claude Code's own name for the error. */
    kind: z.string(),
    text: z.string(),
    /** When it last occurred. */
    wall: z.number(),
    /** When it first occurred, if it has been repeated. */
    firstWall: z.optional(z.number()),
    resetsWall: z.optional(z.number()),
  }),
);
export type ApiError = z.infer<typeof ApiError>;

/** What showed that an error is over. */
export const Proof = z.lazy(() =>
  z.object({
    by: z.enum(['answer', 'new-conversation', 'login', 'reset']),
    wall: z.number(),
    /** The session that answered, where that was another one. */
    session: z.optional(z.string()),
  }),
);
export type Proof = z.infer<typeof Proof>;

export type ErrorTopic = 'conversation' | 'account';

export const isErrorKind = (kind: string): kind is ErrorKind => Object.hasOwn(FAULT_OF_KIND, kind);
export const faultOf = ({ kind }: ApiError): Fault => (isErrorKind(kind) ? FAULT_OF_KIND[kind] : 'API_ERROR');
export const topicOf = (error: ApiError): ErrorTopic =>
  FAULTS[faultOf(error)].topic === 'account' ? 'account' : 'conversation';
export const firstWallOf = ({ wall, firstWall = wall }: ApiError): number => firstWall;
