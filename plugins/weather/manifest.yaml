name: weather
version: 0.1.0
description: Tells the weather, from OpenWeather, with a key that it never sees
license: MIT
entrypoint: plugin.wasm
instances: pool
capabilities:
  - id: weather.current
    description: Gives the weather in a city now
    input:
      type: object
      required: [city]
      additionalProperties: false
      properties:
        city: { type: string, minLength: 1, maxLength: 100, description: "Such as Paris, or Paris,FR" }
    output:
      type: object
      required: [city, summary, temperature, humidity, windSpeed, units]
      properties:
        city: { type: string }
        summary: { type: string }
        temperature: { type: number, description: °C in metric units and °F in imperial }
        humidity: { type: number, description: Percent }
        windSpeed: { type: number, description: m/s in metric units and mph in imperial }
        units: { enum: [metric, imperial] }
    effects: read
permissions: ["net:api.openweathermap.org", "secret:WEATHER_KEY"]
config:
  type: object
  properties:
    units: { enum: [metric, imperial], default: metric }
    url: { type: string, default: "https://api.openweathermap.org/data/2.5/weather" }
