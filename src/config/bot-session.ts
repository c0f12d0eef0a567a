import { join } from 'node:path';
import type { Settings } from './settings.ts';

/** The command bot is watched as a session with this name and no claude. */
export const BOT_SESSION = 'bot';

export const botFolder = ({ state_dir }: Pick<Settings, 'state_dir'>): string => join(state_dir, BOT_SESSION);

/** By its folder, since a session with a claude may be named "bot" too. */
export const isBotSession = ({ dir, settings }: { dir?: string; settings: Pick<Settings, 'state_dir'> }): boolean =>
  dir === botFolder(settings);
