// The imports of wit/plugin.wit, as componentize-qjs presents them. A function whose result is an error throws,
// with the fault as the `payload`.

declare module 'mortise:plugin/registry@0.1.0' {
  type Encoded = import('./value.ts').Encoded
  type Result = { tag: 'ok'; val: Encoded } | { tag: 'err'; val: import('./failure.ts').EncodedFault }
  const registry: {
    call(capability: string, input: Encoded): Encoded
    begin(capability: string, input: Encoded): number
    next(): [ticket: number, result: Result] | null
    cancel(ticket: number): void
  }
  export default registry
}

declare module 'mortise:plugin/bus@0.1.0' {
  type Encoded = import('./value.ts').Encoded
  const bus: {
    emit(topic: string, payload: Encoded): void
    dispatch(topic: string, payload: Encoded): Encoded
  }
  export default bus
}

/** The bundle's `Origins`, as JSON. The build adds this function. */
declare function MORTISE_ORIGINS(): string
