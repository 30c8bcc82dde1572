import { definePlugin, Fault } from 'mortise/sdk'

interface Report {
  name: string
  weather: { description: string }[]
  main: { temp: number; humidity: number }
  wind: { speed: number }
}

export default definePlugin({
  capabilities: {
    async 'weather.current'({ city }, { config: { url, units } }) {
      // The host fills in any placeholder in the query, and a caller must not get to place one.
      if (/[{}]/.test(city)) throw new Fault('unknown-city', "A city's name has no braces.")
      const query = new URLSearchParams({ q: city, units, appid: '{{secret:WEATHER_KEY}}' })
      const response = await fetch(`${url}?${query}`)
      const { status } = response
      if (status === 404) throw new Fault('unknown-city', `No city is called "${city}". Try its English name.`)
      if (status === 401) throw new Fault('bad-key', 'OpenWeather refused the key. Set WEATHER_KEY to a valid one.')
      if (!response.ok) {
        const transient = status === 429 || status >= 500
        throw new Fault('service-error', `OpenWeather answered with the status ${status}.`, { transient })
      }
      const { name, weather, main, wind }: Report = await response.json()
      const summary = weather.map(({ description }) => description).join(', ')
      return { city: name, summary, temperature: main.temp, humidity: main.humidity, windSpeed: wind.speed, units }
    },
  },
})
