import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createHost, type Host } from 'mortise'
import { afterAll } from 'vitest'

/** A host for the tests of one file, since a Go binary takes a moment to load. */
export async function sharedHost(options = {}): Promise<Host> {
  const dataDir = mkdtempSync(join(tmpdir(), 'mortise-go-data-'))
  const host = await createHost({ dataDir, ...options })
  afterAll(async () => {
    await host.close()
    rmSync(dataDir, { recursive: true })
  })
  return host
}
