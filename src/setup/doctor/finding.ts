/** A problem when it has a fix. */
export interface Finding {
  text: string;
  fix?: string;
}

/** The problems among these, or else word that all is well. */
export function orWell(text: string, problems: (Finding | false | undefined | '')[]): Finding[] {
  const found = problems.flatMap((problem) => problem || []);
  return found.length > 0 ? found : [{ text }];
}
