// The server's messages, as docs/protocol.md gives them, with their arrays already read.

/** @typedef {number | boolean | [number, number] | "auto"} Value */
/** @typedef {Record<string, Value>} Values */
/** @typedef {"slice" | "column" | "volume"} Projection */
/** @typedef {"x" | "y" | "z"} Axis */
/** @typedef {[real: number, imaginary: number]} Frequency */
/** @typedef {{code: string, text: string}} Remark */
/** @typedef {Remark & {wrong?: boolean, cure?: Values | null}} Warning */

/**
 * @template Data
 * @typedef {{shape: number[], data: Data}} Tensor
 */

/**
 * @typedef {object} Listing
 * @property {string} name
 * @property {string} title
 * @property {string} description
 * @property {string | null} [subject] its heading in the gallery
 * @property {number | null} [dimensions]
 */

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {"number" | "integer" | "bool" | "point"} kind
 * @property {Value} default
 * @property {[number, number] | null} [range]
 * @property {number | null} [step] in decades where `log`
 * @property {boolean} log
 * @property {boolean} off a log slider has a 0 below its range
 * @property {string} label
 * @property {string} help
 * @property {boolean} main
 * @property {boolean} restarts
 * @property {string | null} [unit]
 */

/**
 * @typedef {object} Welcome
 * @property {string} version
 * @property {number} client
 * @property {"control" | "stir" | "watch"} role
 * @property {Listing[]} models
 * @property {string} default_model
 * @property {Record<string, string> | null} [invite] a token for each lesser role
 * @property {number | null} [field_mb] the size of the largest upload
 */

/**
 * @typedef {object} ModelDetails
 * @property {string} text
 * @property {boolean} from_text whether a client sent the text
 * @property {number} components
 * @property {string[]} [reservoirs] their names
 * @property {1 | 2 | null} [spin] f, if the components are its states
 * @property {"density" | "phase" | "both" | "components"} view
 * @property {Parameter[]} parameters
 * @property {{of: string, title: string, label: string, when?: string | null}[] | null} [theory]
 * @property {string[]} [observables] the names of those that the model defines
 * @property {Record<string, string>} [units] by the name of what is measured
 * @typedef {Listing & ModelDetails} Model
 */

/**
 * @typedef {object} Stage
 * @property {"ground_state" | "time" | "time_of_flight" | "change"} kind
 * @property {number} start
 * @property {number} duration
 * @property {Values} [set]
 * @property {Values} [ramp]
 * @property {boolean} [imprint]
 */

/**
 * @typedef {object} State
 * @property {string} simulation
 * @property {string} model
 * @property {[number, number]} grid
 * @property {[number, number]} size
 * @property {number[]} [shape] the sides, one for each dimension
 * @property {number[]} [lengths] likewise
 * @property {number} dt
 * @property {Values} values
 * @property {Values} settings
 * @property {boolean} paused
 * @property {string} backend
 * @property {string} precision
 * @property {number} clients
 * @property {boolean} [chosen] whether a client chose its model or values, or they were restored
 * @property {[number, number] | null} [stream] the wavevector that the picture's frame adds
 * @property {Projection | null} [projection] the one that suits a 3D fluid
 * @property {{model: string, progress: number, search?: "ground_state" | "modes" | null} | null} [starting]
 * @property {Stage[] | null} [stages] empty once a client's stage has replaced them
 * @property {number | null} [stages_left] how many of them have yet to end
 * @property {Frequency[] | null} [modes] those that `excite` can ring
 * @property {string | null} [saved] the title of a saved fluid that is not the running one
 * @property {Warning[]} warnings
 * @property {string | null} [model_error]
 */

/**
 * @typedef {object} FramePicture
 * @property {number | null} [component]
 * @property {number} bin
 * @property {Tensor<Uint8Array | Uint16Array>} density
 * @property {Tensor<Uint8Array> | null} [phase]
 */

/**
 * @typedef {object} FrameFinger
 * @property {number | null} [client]
 * @property {[number, number]} at
 * @property {number} radius
 * @property {number | null} [z] of a ball or a beam
 * @property {[number, number, number] | null} [direction] of a beam
 */

/**
 * @typedef {object} FrameLines
 * @property {Tensor<Uint16Array>} points in 65535ths of the box
 * @property {number[]} counts the points in each piece
 * @property {number[] | null} [components]
 */

/**
 * @typedef {object} Frame
 * @property {number} frame
 * @property {number} epoch
 * @property {number} time
 * @property {number} step
 * @property {number} steps_per_second
 * @property {[number, number]} grid
 * @property {Projection | null} [projection] only in three dimensions
 * @property {number} full_scale
 * @property {FramePicture[]} pictures
 * @property {Axis | null} [axis] along which a slice or a column is seen
 * @property {number | null} [slice] where a slice lies, as a fraction of the box
 * @property {{name: string, range: [number, number], values: Tensor<Uint8Array>}[] | null} [reservoirs]
 * @property {Tensor<Uint8Array> | null} [spin]
 * @property {FrameLines | null} [lines]
 * @property {FrameFinger[]} fingers
 * @property {[client: number, input: number][]} inputs
 * @property {number | null} [history] the seconds that can be rewound
 * @property {number | null} [rewound] how far back this frame is
 * @property {Tensor<Float32Array> | null} [vortices]
 * @property {Tensor<Uint8Array> | null} [vortex_components]
 * @property {Tensor<Uint16Array> | null} [tracers]
 */

/**
 * @typedef {object} Diagnostics
 * @property {number} time
 * @property {Record<string, number>} observables
 * @property {Record<string, number> | null} [theory]
 * @property {string | null} [disturbed] what was done that the theory does not know of
 * @property {Spectra | null} [spectra]
 */

/**
 * @typedef {object} Spectra
 * @property {number[]} k
 * @property {number[]} compressible
 * @property {number[]} incompressible
 * @property {Record<string, number[]> | null} [theory]
 */

/**
 * @typedef {object} Momentum
 * @property {Tensor<Uint8Array>} power
 * @property {number} decades
 * @property {[number, number]} k_first
 * @property {[number, number]} k_step
 */

/**
 * @typedef {object} Shape a picture of a mode
 * @property {Tensor<Uint8Array>} change the real and imaginary parts of the density's, about 128
 * @property {Tensor<Uint8Array>} density
 * @property {number | null} [component]
 * @property {Axis | null} [axis]
 * @property {number | null} [slice]
 */

/** @typedef {{frequencies: Frequency[], shapes?: Shape[] | null}} Modes */

/**
 * Each message by its type.
 * @typedef {object} Messages
 * @property {Welcome} welcome
 * @property {Model} model
 * @property {State} state
 * @property {Frame} frame
 * @property {{bin: number, velocity: Tensor<Float32Array>}} flow
 * @property {Diagnostics} diagnostics
 * @property {Momentum} momentum
 * @property {{walls: import("../view/brush-marks.js").Wall[]}} walls
 * @property {{step: number, npy: Uint8Array<ArrayBuffer>}} field
 * @property {Remark} notice
 * @property {Remark} error
 * @property {{ping: number}} ping
 * @property {{text: string}} bye
 */

/** @typedef {{type: string, id?: number | null} & Record<string, any>} Message */

/**
 * The sides of the grid. An older server has two dimensions, and sends only `grid`.
 * @param {State} state
 */
export function shapeOf({ shape, grid }) {
  return shape?.length ? shape : grid;
}

/**
 * The lengths of the box, likewise.
 * @param {State} state
 */
export function lengthsOf({ lengths, size }) {
  return lengths?.length ? lengths : size;
}
