// Only the function that decides is asked: nothing here opens a connection.
import { expect, test } from 'vitest'
import { objection } from '../../host/services/node/addresses.ts'

const allows = (address, port, granted = [], reserved = []) =>
  objection(address, port, { granted, reserved: new Set(reserved) }, () => ['10.1.1.1', '8.8.4.4']) === undefined

test.each([
  ...['127.0.0.1', '127.9.9.9', '0.0.0.0', '10.0.0.1', '172.16.0.1', '192.168.1.1', '169.254.1.1', '100.64.0.1'],
  ...['224.0.0.1', '255.255.255.255', '198.18.0.1', '::1', '::', 'fe80::1%eth0', 'fd00::1', 'ff02::1', 'fec0::1'],
  ...['::ffff:10.0.0.1', '::ffff:7f00:1', '::7f00:1', '64:ff9b::a00:1', '2002:a00:1::', '2001::1', 'nonsense'],
])('%s is refused', (address) => expect(allows(address, 443, ['net:example.com'])).toBe(false))

test.each(['8.8.8.8', '172.32.0.1', '2606:4700::1', '::ffff:8.8.8.8'])('%s is public', (address) =>
  expect(allows(address, 443)).toBe(true),
)

test.each([
  ['10.0.0.1', 443, 'net:10.0.0.1', true],
  ['10.0.0.1', 8443, 'net:10.0.0.1', false],
  ['10.0.0.1', 8443, 'net:10.0.0.1:8443', true],
  ['10.0.0.2', 443, 'net:10.0.0.1', false],
  ['::ffff:10.0.0.1', 80, 'net:10.0.0.1', true],
  ['fd00:0:0::1', 80, 'net:[fd00::1]', true],
])('%s on port %i, with %s, is open: %s', (address, port, grant, open) =>
  expect(allows(address, port, [grant])).toBe(open),
)

test.each([
  ...['127.0.0.2', '0.0.0.0', '::', '::1', '10.1.1.1', '::ffff:10.1.1.1', '8.8.4.4'].map((address) => [address, false]),
  ['10.1.1.2', true],
])('a reserved port at %s is open: %s', (address, open) => expect(allows(address, 8080, 'all', [8080])).toBe(open))
