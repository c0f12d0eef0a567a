import type { Command } from 'commander';

export function define(command: Command): void {
  command.action(() => command.error('restart is not built yet'));
}
