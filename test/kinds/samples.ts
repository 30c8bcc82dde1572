// Values of the record `sample` in test/peers/types.wit, which has every type, and a project that relays them.
import { folderWith } from '../project/folder.ts'
import { guest } from '../support/guest.ts'
import { peer } from './guests.ts'

export const SAMPLES = [
  {
    flag: true,
    small: [255, -128, 65_535, -32_768, 2 ** 32 - 1, -(2 ** 31)],
    unsigned: 2n ** 64n - 1n,
    signed: -(2n ** 63n),
    single: 1.5,
    double: Math.PI,
    letter: '😀',
    text: 'naïve \u0000 😀',
    bytes: Uint8Array.of(0, 255),
    shapes: [
      { tag: 'dot' },
      { tag: 'circle', val: 0.25 },
      {
        tag: 'path',
        val: [
          { x: -1, y: 2, label: 'a' },
          { x: 0, y: 0, label: null },
        ],
      },
    ],
    color: 'deep-blue',
    access: ['read', 'run'],
    maybe: { tag: 'some', val: null },
    outcome: { tag: 'ok', val: { x: 1, y: 2, label: null } },
  },
  {
    flag: false,
    small: [0, 127, 0, 32_767, 0, 2 ** 31 - 1],
    unsigned: 0,
    signed: -7,
    single: -0.125,
    double: 1e300,
    letter: 'a',
    text: '',
    bytes: new Uint8Array(),
    shapes: [],
    color: 'red',
    access: [],
    maybe: { tag: 'some', val: 3 },
    outcome: { tag: 'err', val: 'green' },
  },
]
SAMPLES.push({ ...SAMPLES[1], maybe: { tag: 'none' } })

/** Answers `{ value }` with the value, by cutting the 7 bytes of the map and its key off the MessagePack. */
const UNWRAP = `(return (call $ok (local.get $tag)
  (i32.add (local.get $pointer) (global.get $cut)) (i32.sub (local.get $length) (global.get $cut))))`

/** A project in which another plugin meets the peer's imports. */
export async function mirrored(name) {
  const capabilities = ['mirror.reflect', 'mirror.lookup']
  return folderWith({
    'mirror/manifest.json': JSON.stringify({
      name: 'mirror',
      version: '1.0.0',
      entrypoint: 'plugin.wasm',
      capabilities,
    }),
    'mirror/plugin.wasm': await guest({ invoke: UNWRAP, declarations: '(global $cut i32 (i32.const 7))' }),
    'mortise.yaml': JSON.stringify({
      plugins: ['mirror', { name: 'peer', path: peer(name), grant: ['use:mirror.*'] }],
    }),
  })
}
