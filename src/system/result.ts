/** The result of something that may fail for a reason that the user should hear. */
export type Result<Value = object> = ({ ok: true } & Value) | Failure;

export interface Failure {
  ok: false;
  /** A clause that fits after "because", with no full stop. */
  reason: string;
}

export const failure = (reason: string): Failure => ({ ok: false, reason });
