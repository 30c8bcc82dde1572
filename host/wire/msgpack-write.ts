import { addExtension, Packr, REUSE_BUFFER_MODE } from 'msgpackr/pack'
import { NegativeZero } from './survey.ts'

/** Values are written one after another into a slab. A larger one is replaced less often, but any value keeps it alive. */
const SLAB_SIZE = 32 * 1024

type Slab = Uint8Array & { start: number; end: number }
type Reserve = (size: number) => { target: Uint8Array; position: number }

const packr = new Packr({ useRecords: false, variableMapSize: true })

/**
 * Has msgpackr write a class with `pack`, as it does its own Date. No extension goes on the wire, and with no `unpack`
 * none is registered for reading: the type only has to be there. The build gives Mortise its own copy of msgpackr.
 */
function writeClass<T>(Class: new () => T, pack: (value: T, reserve: Reserve) => void): void {
  addExtension({ Class, type: 0x7f, pack } as unknown as Parameters<typeof addExtension>[0])
}

writeClass(NegativeZero, (_, reserve) => {
  const { target, position } = reserve(9)
  target.set([0xcb, 0x80, 0, 0, 0, 0, 0, 0, 0], position)
})

// msgpackr comes to bytes only after trying five other classes, which doubles the time for a small value.
writeClass(Uint8Array, (bytes, reserve) => {
  const { length } = bytes
  const kind = length < 0x100 ? 0 : length < 0x1_0000 ? 1 : 2
  const width = 1 << kind
  const { target, position } = reserve(1 + width + length)
  target[position] = 0xc4 + kind
  for (let at = 0; at < width; at++) target[position + width - at] = length >>> (8 * at)
  target.set(bytes, position + 1 + width)
})

function newSlab(): void {
  // Where there is a Buffer, msgpackr needs one.
  const slab = typeof Buffer === 'undefined' ? new Uint8Array(SLAB_SIZE) : Buffer.allocUnsafeSlow(SLAB_SIZE)
  packr.useBuffer(slab as Buffer)
}
newSlab()

let lastSlab: Slab | undefined
let lastBuffer: ArrayBufferLike

/** The bytes of what a Survey found packable. They are a view of a buffer that others share, so never transfer it. */
export function writeMsgpack(packable: unknown): Uint8Array {
  const slab = packr.pack(packable, REUSE_BUFFER_MODE) as unknown as Slab
  // Asking a view for its buffer is a call into the engine.
  if (slab !== lastSlab) [lastSlab, lastBuffer] = [slab, slab.buffer]
  const size = slab.end - slab.start
  const bytes = new Uint8Array(lastBuffer, slab.start, size)
  if (slab.length <= Math.max(SLAB_SIZE, 16 * size)) return bytes
  // msgpackr never shrinks a slab, so after one large value each small one in a queue could hold on to megabytes.
  newSlab()
  return bytes.slice()
}
