import { joined } from '../../../system/words.ts';
import { clip } from '../../../telegram/text.ts';

export function buttonLabel(action: 'restart' | 'pause', session?: string): string {
  const name = session && clip(session, 24);
  return joined(' ', action === 'restart' ? ['Restart', name] : ['Pause', name, '1 h']);
}

export const NOBODY_TO_TELL =
  'nobody to tell: chat_id is not set, and access.json is missing, is not valid JSON or allows no one';
