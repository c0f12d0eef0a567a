export const PROXY_FORMS = 'host:port, or an http://, https:// or socks5:// address';

/**
 * A proxy's address as curl takes it, or undefined for a kind that undici cannot use. As in curl, no scheme means HTTP.
 * SOCKS becomes socks5h, which lets the proxy resolve host names, because undici always does that.
 */
export function normalizeProxy(text: string): string | undefined {
  const address = (text.includes('://') ? text : `http://${text}`).replace(/^socks5?:/i, 'socks5h:');
  return /^(https?|socks5h):\/\/[^/]/i.test(address) && URL.canParse(address) ? address : undefined;
}
