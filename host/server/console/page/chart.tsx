import type { VNode } from 'preact'
import type { Sample } from '../activity.ts'
import { timeOf } from './parts.tsx'

interface Series {
  name: string
  tone: 'main' | 'plain' | 'bad'
  read(sample: Sample): number
}

interface Props {
  title: string
  samples: Sample[]
  series: Series[]
  format(amount: number): string
}

/** Lines over time on one scale, from zero to their peak. */
export function Chart({ title, samples, series, format }: Props): VNode {
  const peak = Math.max(0, ...series.flatMap(({ read }) => samples.map(read)))
  const [start, last] = [samples[0]?.from, samples.at(-1)]
  const pointsOf = ({ read }: Series): string =>
    samples
      .flatMap((sample) =>
        [sample.from, sample.to].map((at) => `${at - start},${100 - (90 * read(sample)) / (peak || 1)}`),
      )
      .join(' ')
  const width = last ? last.to - start : 1
  return (
    <figure class="card chart">
      <figcaption>
        <b>{title}</b>
        {series.map(({ name, tone, read }) => (
          <span key={name} class={tone}>
            {name} {last ? format(read(last)) : '–'}
          </span>
        ))}
      </figcaption>
      <svg
        role="img"
        aria-label={`${title}, at most ${format(peak)}`}
        viewBox={`0 0 ${width} 101`}
        preserveAspectRatio="none"
      >
        {series.toReversed().map((one) => (
          <g key={one.name} class={one.tone}>
            <polygon points={`0,100 ${pointsOf(one)} ${width},100`} />
            <polyline points={pointsOf(one)} />
          </g>
        ))}
      </svg>
      <small class="scale">
        <span>{last && `since ${timeOf(start)}`}</span>
        <span>peak {format(peak)}</span>
      </small>
    </figure>
  )
}
