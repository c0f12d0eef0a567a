import { formatDuration } from '../../../system/time.ts';

export const REPAIR_PROBLEMS = {
  scriptMissing: (script: string): string =>
    `the start script ${script} is missing (mcp-watchdog install puts one there)`,
  scriptTimedOut: (script: string, limit: number): string =>
    `the start script ${script} timed out after ${formatDuration(limit)}`,
  scriptFailed: (script: string, exitCode: number | undefined, output: string): string =>
    `the start script ${script} failed${exitCode === undefined ? '' : ` with exit code ${exitCode}`}; its output is in ${output}`,
};
