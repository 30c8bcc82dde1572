import { addExtension, Packr } from 'msgpackr/pack'
import { NegativeZero } from './survey.ts'

const packr = new Packr({ useRecords: false, variableMapSize: true })

type Reserve = (size: number) => { target: Uint8Array; position: number }

// This writes a plain float, as msgpackr's own Date packer writes its bytes. No extension goes on the wire, and with
// no `unpack` none is registered for reading: the type only has to be there.
addExtension({
  Class: NegativeZero,
  type: 0x7f,
  pack(_: NegativeZero, reserve: Reserve): void {
    const { target, position } = reserve(9)
    target.set([0xcb, 0x80, 0, 0, 0, 0, 0, 0, 0], position)
  },
} as unknown as Parameters<typeof addExtension>[0])

/** The bytes of what a Survey found packable. */
export function writeMsgpack(packable: unknown): Uint8Array {
  return packr.pack(packable)
}
