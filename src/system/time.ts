import { DAY, HOUR, MINUTE, SECOND } from './duration.ts';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
export const twoDigits = (value: number): string => String(value).padStart(2, '0');

/** Local time, with the date unless it is today. Intl would cost a tick more than all its checks. */
export function formatTime(wall: number, today: number): string {
  const date = new Date(wall);
  const time = `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
  const isToday = date.toDateString() === new Date(today).toDateString();
  return isToday ? time : `${date.getDate()} ${MONTHS[date.getMonth()]} ${time}`;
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
