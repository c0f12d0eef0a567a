import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Json } from '../support/bot-api.ts';

export type Reply =
  { text: string } | { tool: string; input: Json } | { status: number; type: string; message: string };
/** A function can hold the model's answer back until the test is ready for it. */
export type Step = Reply | ((request: Json) => Reply | Promise<Reply>);

function stream(response: ServerResponse, message: Json, block: Json, stop_reason: string): void {
  const send = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', { message: { ...message, content: [] } });
  send('content_block_start', { index: 0, content_block: { ...block, ...empty } });
  send('content_block_delta', { index: 0, delta });
  send('content_block_stop', { index: 0 });
  send('message_delta', { delta: { stop_reason }, usage: { output_tokens: 5 } });
  send('message_stop');
  response.end();
}

/**
 * A Messages API that plays scripts. The newest user text that holds a script's key selects it, and each answer since
 * then moves it on a step. Past its end, and with no script, the model says "ok".
 */
export async function startMessagesApi() {
  const scripts = new Map<string, Step[]>();
  const requests: Json[] = [];

  function stepFor({ messages, tools }: Json): Step | undefined {
    // Requests without tools are the CLI's own, such as for a title.
    if (!tools?.length) return undefined;
    for (let at = messages.length - 1; at >= 0; at--) {
      const { role, content } = messages[at];
      const said = typeof content === 'string' ? content : content.map((block: Json) => block.text).join();
      // A prompt that failed is sent again, joined to the next one.
      const keys = role === 'user' ? [...scripts.keys()].filter((each) => said.includes(each)) : [];
      const [key] = keys.sort((a, b) => said.lastIndexOf(b) - said.lastIndexOf(a));
      if (key) return scripts.get(key)?.[messages.slice(at).filter((each: Json) => each.role === 'assistant').length];
    }
  }

  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => '');
    const json = (status: number, value: Json) =>
      response
        .writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' })
        .end(JSON.stringify(value));
    if (request.url?.includes('count_tokens')) return json(200, { input_tokens: 100 });
    if (!body || !request.url?.startsWith('/v1/messages')) return json(404, {});
    const asked = JSON.parse(body);
    const id = `mock${requests.push(asked)}`;
    const step = stepFor(asked) ?? { text: 'ok' };
    const reply = typeof step === 'function' ? await step(asked) : step;
    if ('status' in reply)
      return json(reply.status, { type: 'error', error: { type: reply.type, message: reply.message } });
    const [block, stop_reason] =
      'tool' in reply
        ? [{ type: 'tool_use', id: `toolu_${id}`, name: reply.tool, input: reply.input }, 'tool_use']
        : [{ type: 'text', text: reply.text }, 'end_turn'];
    const usage = { input_tokens: 100, output_tokens: 5 };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: asked.model, usage };
    if (asked.stream) stream(response, message, block, stop_reason);
    else json(200, { ...message, content: [block], stop_reason });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    requests,
    script: (key: string, ...steps: Step[]) => void scripts.set(key, steps),
    close: () => server.close().closeAllConnections(),
  };
}
