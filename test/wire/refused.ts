import { Fault } from '../../host/wire/fault.ts'

/** The fault that `work` throws, with its first problem spread into it. */
export function refused(work) {
  try {
    work()
  } catch (error) {
    if (!(error instanceof Fault)) throw error
    return { code: error.code, message: error.message, ...error.details?.problems?.[0] }
  }
}
