export async function runHook(): Promise<void> {}
