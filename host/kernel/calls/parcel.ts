import { decode, type Encoded, encode } from '../../wire/codec.ts'

/** A value on its way to guests. It is encoded once for each format, however many receive it. */
export class Parcel {
  readonly value: unknown
  /** About how many bytes it holds, or 0 while nothing has encoded it. */
  size: number
  #forMsgpack: Encoded | undefined
  #forJson: Encoded | undefined

  constructor(value: unknown, size = 0) {
    this.value = value
    this.size = size
  }

  /** The first encoding fixes the value: what its sender changes afterwards reaches no guest. */
  encoded(preferJson: boolean): Encoded {
    let encoded = preferJson ? this.#forJson : this.#forMsgpack
    if (encoded !== undefined) return encoded
    const fixed = this.#forMsgpack ?? this.#forJson
    encoded = encode(fixed === undefined ? this.value : decode(fixed, 'input'), 'input', preferJson)
    if (preferJson) this.#forJson = encoded
    else this.#forMsgpack = encoded
    this.size = encoded.length
    return encoded
  }
}
