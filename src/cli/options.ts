import { DURATION_FORMS, parseDuration } from '../system/duration.ts';
import { UserError } from '../system/errors.ts';

export function durationOption(flag: string, value: string): number {
  const ms = parseDuration(value);
  if (!ms || ms > 1e14) throw new UserError(`${flag} is "${value}"; it must be above zero: ${DURATION_FORMS}.`);
  return ms;
}
