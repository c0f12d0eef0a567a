import { entryFile } from '../system/package.ts';
import { shellQuote } from '../system/quote.ts';

/** A command of ours, by default this one, as sudo can run it: its PATH has neither nvm's Node nor ~/.local/bin. */
export function withSudo(args = process.argv.slice(2)): string {
  return ['sudo', process.execPath, entryFile, ...args].map(shellQuote).join(' ');
}
