import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const REFUSAL = "READONLY You can't write against a read only replica.";
const SCRIPT_REFUSALS = {
  6.2: `ERR Error running script (call to f_0123): @user_script:1: @user_script: 1: -${REFUSAL} `,
  7: `${REFUSAL} script: 0123, on @user_script:1.`,
};

/** Takes the first whole command off `text`, as its arguments and the rest. */
function takeCommand(text) {
  const header = /^\*(\d+)\r\n/.exec(text);
  if (!header) return undefined;
  const args = [];
  let position = header[0].length;
  while (args.length < Number(header[1])) {
    const length = /^\$(\d+)\r\n/.exec(text.slice(position, position + 16));
    if (!length) return undefined;
    const start = position + length[0].length;
    position = start + Number(length[1]) + 2;
    if (position > text.length) return undefined;
    args.push(text.slice(start, position - 2));
  }
  return [args, text.slice(position)];
}

const encode = (args) => `*${args.length}\r\n${args.map((arg) => `$${arg.length}\r\n${arg}\r\n`).join('')}`;

/**
 * A proxy to a test's Redis. After `failOver`, the connections that were open have their scripts refused as by a replica
 * of that version, and new ones work.
 */
export async function startProxy(target, version) {
  const open = new Set();
  let demoted = new Set();
  const server = createServer((client) => {
    const redis = connect(target);
    open.add(client);
    for (const socket of [client, redis])
      socket.on('error', () => {}).on('close', () => [client.destroy(), redis.destroy()]);
    redis.pipe(client);
    let pending = '';
    client.on('data', (chunk) => {
      pending += chunk.toString('latin1');
      for (let taken = takeCommand(pending); taken; taken = takeCommand(pending)) {
        const refused = demoted.has(client) && /^eval/i.test(taken[0][0]);
        // Redis gives the refusal, so that replies keep their order.
        const args = refused ? ['EVAL', 'return {err = ARGV[1]}', '0', SCRIPT_REFUSALS[version]] : taken[0];
        redis.write(encode(args), 'latin1');
        pending = taken[1];
      }
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    connection: { host: '127.0.0.1', port: server.address().port },
    failOver() {
      demoted = new Set(open);
    },
    close() {
      for (const client of open) client.destroy();
      return once(server.close(), 'close');
    },
  };
}
