/** Whether a job, a timer or a call has been queued since the loop last ran. If not, a plain result needs no loop. */
export const pending = { work: false }
