function editDistance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let i = 0; i < from.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < to.length; j++) {
      next.push(Math.min((next[j] ?? 0) + 1, (row[j + 1] ?? 0) + 1, (row[j] ?? 0) + Number(from[i] !== to[j])));
    }
    row = next;
  }
  return row[to.length] ?? 0;
}

/** The name that `typed` most likely misspells, if any is close. */
export function findNearest(typed: string, names: string[]): string | undefined {
  const [best] = names
    .map((name) => ({ name, distance: editDistance(typed.toLowerCase(), name.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  return best && best.distance <= Math.max(2, typed.length / 2) ? best.name : undefined;
}

/** ` Did you mean "cc2"?`, or nothing when no name is close. */
export function suggestNearest(typed: string, names: string[]): string {
  const nearest = findNearest(typed, names);
  return nearest ? ` Did you mean "${nearest}"?` : '';
}
