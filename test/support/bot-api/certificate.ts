import { execFileSync } from 'node:child_process';

export interface Certificate {
  key: string | Buffer;
  cert: string | Buffer;
}

/** A new self-signed certificate for 127.0.0.1, which a client trusts by taking it as an authority. */
export function makeCertificate(): Certificate {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -keyout -';
  const names = '-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost';
  const pem = execFileSync('openssl', `${request} ${names}`.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const split = pem.indexOf('-----BEGIN CERTIFICATE');
  return { key: pem.slice(0, split), cert: pem.slice(split) };
}
