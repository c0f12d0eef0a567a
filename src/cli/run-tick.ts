export async function runTick(_options: { recheck: boolean }): Promise<void> {}
