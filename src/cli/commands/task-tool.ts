import type { Command } from 'commander';

export function define(command: Command): void {
  command.action(() => command.error('task-tool is not built yet'));
}
