// The globals that packages expect of a web worker. The web's come second, since their packages use the basic ones.
import './basic.ts'
import { Headers } from 'headers-polyfill'
import { URL, URLSearchParams } from 'whatwg-url-minimum'
import { fetch, Request, Response } from './fetch.ts'

Object.assign(globalThis, { URL, URLSearchParams, Headers, Request, Response, fetch })
