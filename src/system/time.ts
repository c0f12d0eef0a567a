import { DAY, HOUR, MINUTE, SECOND } from './duration.ts';

export const twoDigits = (value: number): string => String(value).padStart(2, '0');

const formatters = new Map<string, Intl.DateTimeFormat>();

/** Building a formatter costs a hundred times as much as using it, and the history formats thousands of times. */
function formatter(options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  const key = JSON.stringify(options);
  const found = formatters.get(key) ?? new Intl.DateTimeFormat('en-GB', options);
  formatters.set(key, found);
  return found;
}

/** The time in `timeZone`, with the date unless it is today. With no zone it is the host's time, and names the host's zone. */
export function formatTime(wall: number, today: number, timeZone: string | undefined): string {
  const format = (at: number, options: Intl.DateTimeFormatOptions): string =>
    formatter({ ...options, timeZone }).format(at);
  const time = format(wall, { hour: '2-digit', minute: '2-digit', timeZoneName: timeZone ? undefined : 'short' });
  const isToday = format(wall, { dateStyle: 'short' }) === format(today, { dateStyle: 'short' });
  return isToday ? time : `${format(wall, { day: 'numeric', month: 'short' })} ${time}`;
}

export function formatDuration(ms: number): string {
  if (ms < MINUTE - SECOND / 2) return `${Math.max(0, Math.round(ms / SECOND))} s`;
  const minutes = Math.round(ms / MINUTE);
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.round(ms / HOUR);
  const [large, small] =
    ms < 2 * DAY
      ? [`${Math.floor(minutes / 60)} h`, minutes % 60 && `${minutes % 60} min`]
      : [`${Math.floor(hours / 24)} d`, hours % 24 && `${hours % 24} h`];
  return small ? `${large} ${small}` : large;
}
