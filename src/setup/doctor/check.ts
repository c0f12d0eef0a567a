/** The result of one of doctor's checks. */
export interface Check {
  /** A `problem` keeps the watchdog or a session from working. `advice` is about a risk, and is no failure. */
  level: 'problem' | 'advice' | 'ok';
  text: string;
  fix?: string;
}

export type CheckText = Omit<Check, 'level'>;

export const problem = (words: CheckText): Check => ({ level: 'problem', ...words });
export const advice = (words: CheckText): Check => ({ level: 'advice', ...words });
export const ok = (text: string): Check => ({ level: 'ok', text });

/** The checks that found something, or else one that says what is in order. */
export function orOk(text: string, checks: (Check | false | undefined | '')[]): Check[] {
  const found = checks.flatMap((check) => check || []);
  return found.length > 0 ? found : [ok(text)];
}

/** Groups in order of first appearance, so that what several sessions share is said once. */
export function groupBy<T>(items: T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

export const namesOf = (items: { name: string }[]): string => items.map(({ name }) => name).join(', ');
