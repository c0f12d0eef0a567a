import type { Schema } from '../listener/database.ts';

export const MESSAGES: Schema = {
  name: 'messages',
  version: 1,
  sql: `
    CREATE TABLE chats (
      chat_id INTEGER PRIMARY KEY,
      type TEXT,
      name TEXT NOT NULL,
      username TEXT,
      migrated_to INTEGER,
      message_count INTEGER NOT NULL DEFAULT 0,
      last_date INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX chats_by_activity ON chats (last_date);
    CREATE INDEX chats_by_successor ON chats (migrated_to) WHERE migrated_to IS NOT NULL;

    CREATE TABLE messages (
      id INTEGER PRIMARY KEY,
      chat_id INTEGER NOT NULL,
      message_id INTEGER NOT NULL,
      date INTEGER NOT NULL,
      edit_date INTEGER NOT NULL,
      sender_id INTEGER NOT NULL,
      sender_name TEXT NOT NULL,
      text TEXT NOT NULL,
      UNIQUE (chat_id, message_id)
    );

    CREATE VIRTUAL TABLE search USING fts5 (terms, content = '', contentless_delete = 1, tokenize = 'ascii');`,
};

export interface ChatRow {
  chat_id: number;
  type: string;
  name: string;
  username: string | null;
  migrated_to: number | null;
  message_count: number;
  /** Unix seconds; 0 without messages. */
  last_date: number;
}

export interface MessageRow {
  /** The order of arrival, over all chats. */
  id: number;
  chat_id: number;
  message_id: number;
  date: number;
  sender_id: number;
  sender_name: string;
  text: string;
}
