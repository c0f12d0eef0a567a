import type { Command } from 'commander';

export function define(command: Command): void {
  command.action(() => command.error('test-alert is not built yet'));
}
