import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

/** The Chromium that `make chromium` makes sure of: the one on the PATH, or else Playwright's own. */
export function launchBrowser() {
  const folders = process.env.PATH.split(delimiter)
  const executablePath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync)
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
}
