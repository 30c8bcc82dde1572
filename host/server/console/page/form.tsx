// Forms from JSON Schema. What has no control of its own is typed as JSON, and all checks are the server's.
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { toBase64 } from '../../../wire/base64.ts'
import { useAction } from './api.ts'
import { Alert, Check, oneLine } from './parts.tsx'

type Keywords = Record<string, unknown>

interface Control {
  schema: Keywords
  /** Undefined is a field that is left out. */
  value: unknown
  set(value: unknown): void
  required?: boolean
}

interface FormProps {
  schema: unknown
  initial?: unknown
  verb: string
  submit(value: unknown): Promise<unknown>
}

const mappingIn = (value: unknown): Keywords =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Keywords) : {}
const hasFields = (schema: Keywords): boolean => Object.keys(mappingIn(schema.properties)).length > 0

export function Form({ schema: given, initial, verb, submit }: FormProps): VNode {
  const schema = mappingIn(given)
  const [value, set] = useState(initial)
  const [asJson, setAsJson] = useState(false)
  const { run, busy, error } = useAction()
  const onSubmit = (event: Event): void => {
    event.preventDefault()
    run(() => submit(value))
  }
  return (
    <form class="card" onSubmit={onSubmit}>
      {asJson ? (
        <Field key="json" name="Value" schema={{}} {...{ value, set }} />
      ) : hasFields(schema) ? (
        <Fields {...{ schema, value, set }} />
      ) : (
        <Field name="Value" {...{ schema, value, set }} />
      )}
      <div class="badges" aria-busy={busy}>
        <button type="submit">{verb}</button>
        {Object.keys(schema).length > 0 && <Check label="Edit as JSON" on={asJson} set={setAsJson} />}
      </div>
      <Alert text={error} />
    </form>
  )
}

/** Keys that the schema does not name stay as they are. */
function Fields({ schema, value, set }: Control): VNode {
  const given = mappingIn(value)
  const fields = Object.entries(mappingIn(schema.properties)).map(([name, inner]) => (
    <Field
      key={name}
      name={name}
      schema={mappingIn(inner)}
      required={Array.isArray(schema.required) && schema.required.includes(name)}
      value={Object.hasOwn(given, name) ? given[name] : undefined}
      set={(next): void => set({ ...given, [name]: next })}
    />
  ))
  return <>{fields}</>
}

function Field({ name, ...control }: Control & { name: string }): VNode {
  const { schema, required } = control
  const Input = inputFor(schema)
  const notes = [required && 'required', Input === JsonInput && 'JSON', oneLine(schema.description)]
  const label = (
    <span>
      {oneLine(name)} <small>{notes.filter(Boolean).join(' · ')}</small>
    </span>
  )
  if (Input === Fields) {
    return (
      <fieldset>
        <legend>{label}</legend>
        <Fields {...control} />
      </fieldset>
    )
  }
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: Input is one
    <label>
      {label}
      <Input {...control} />
    </label>
  )
}

function inputFor(schema: Keywords): (control: Control) => VNode {
  const type = [schema.type]
    .flat()
    .filter((one) => one !== 'null')
    .join()
  if (hasFields(schema)) return Fields
  if (Array.isArray(schema.enum) || type === 'boolean') return Choice
  if (schema.format === 'binary') return FileInput
  if (type === 'string') return TextInput
  return type === 'number' || type === 'integer' ? NumberInput : JsonInput
}

function Choice({ schema, value, set }: Control): VNode {
  const choices = [undefined, ...((schema.enum as unknown[]) ?? [true, false])]
  const chosen = choices.findIndex((choice) => JSON.stringify(choice) === JSON.stringify(value))
  return (
    <select value={chosen} onChange={(event): void => set(choices[event.currentTarget.selectedIndex])}>
      {choices.map((choice, index) => (
        <option key={index} value={index}>
          {oneLine(choice)}
        </option>
      ))}
    </select>
  )
}

function TextInput({ schema, value, set, required }: Control): VNode {
  return (
    <textarea
      rows={1}
      placeholder={oneLine(schema.default)}
      value={typeof value === 'string' ? value : ''}
      onInput={(event): void => set(event.currentTarget.value || (required ? '' : undefined))}
    />
  )
}

function FileInput({ set }: Control): VNode {
  const read = async (file?: File): Promise<void> =>
    set(file && { $bytes: toBase64(new Uint8Array(await file.arrayBuffer())) })
  return <input type="file" onChange={(event): unknown => read(event.currentTarget.files?.[0])} />
}

function NumberInput({ schema, value, set }: Control): VNode {
  const read = ({ value: text }: HTMLInputElement): unknown => {
    if (text === '') return undefined
    return /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? { $int: text } : Number(text)
  }
  return (
    <input
      type="number"
      step="any"
      placeholder={oneLine(schema.default)}
      defaultValue={String(mappingIn(value).$int ?? value ?? '')}
      onInput={(event): void => set(read(event.currentTarget))}
    />
  )
}

/** Text that is not JSON keeps the form from being sent. */
function JsonInput({ schema, value, set }: Control): VNode {
  const [text, setText] = useState(JSON.stringify(value, undefined, 2) ?? '')
  const read = (area: HTMLTextAreaElement): void => {
    setText(area.value)
    try {
      set(area.value.trim() ? JSON.parse(area.value) : undefined)
      area.setCustomValidity('')
    } catch (error) {
      area.setCustomValidity((error as Error).message)
    }
  }
  return (
    <textarea
      rows={1}
      class="code"
      spellcheck={false}
      placeholder={oneLine(schema.default)}
      value={text}
      onInput={(event): void => read(event.currentTarget)}
    />
  )
}
