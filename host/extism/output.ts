const decoder = new TextDecoder()

/** Bytes from a plugin: the output of a call, a block or a variable. */
export class PluginOutput extends DataView<ArrayBuffer> {
  /** It takes the bytes over, and copies them only if they are part of a larger buffer. */
  static of(bytes: Uint8Array): PluginOutput {
    const whole = bytes.length === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes)
    return new PluginOutput(whole.buffer as ArrayBuffer)
  }

  bytes(): Uint8Array {
    return new Uint8Array(this.buffer)
  }

  arrayBuffer(): ArrayBuffer {
    return this.buffer
  }

  text(): string {
    return decoder.decode(this.buffer)
  }

  string(): string {
    return this.text()
  }

  json(): ReturnType<typeof JSON.parse> {
    return JSON.parse(this.text())
  }
}
