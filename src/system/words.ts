export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const joined = (separator: string, parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(separator);
