/** @typedef {"line" | "plane" | "slice" | "column" | "volume"} Space what the pictures show */

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} label
 * @property {string} key its shortcut
 * @property {string} hint how to use it
 * @property {"stir" | "watch"} needs the least role
 * @property {Space[]} spaces where it works
 * @property {boolean} [isAlongZ] in three dimensions it acts all along z
 * @property {Partial<Record<Space, string>>} [hints] where `hint` would not do
 * @property {string} icon a stroked path in a 24 by 24 box
 */

/** @type {Space[]} */
const FLAT = ["plane", "slice", "column"];
/** @type {Space[]} */
const SOLID = ["slice", "column", "volume"];

/** How to do what a plain drag in a volume does not, with Turn and with the other tools. */
const ALSO = {
  mouse: { turn: "Scroll to zoom", other: "Right-drag turns" },
  touch: { turn: "Pinch to zoom", other: "Two fingers turn" },
};

/** @type {Tool[]} */
export const TOOLS = [
  {
    name: "turn",
    label: "Turn",
    key: "o",
    hint: "Drag to turn the box",
    needs: "watch",
    spaces: ["volume"],
    icon: "M12 3l5 2.6v5.8L12 14l-5-2.6V5.6zM7 5.6l5 2.6 5-2.6M12 8.2V14M3.6 13C2.6 13.7 2 14.6 2 15.5c0 2.4 4.5 4.2 10 4.2M9.8 17.2l2.5 2.5-2.5 2.5M20.4 13c1 .7 1.6 1.6 1.6 2.5 0 1.7-2.4 3.2-6 3.9",
  },
  {
    name: "stir",
    label: "Stir",
    key: "s",
    hint: "Drag through the fluid",
    needs: "stir",
    spaces: ["line", ...FLAT, "volume"],
    hints: {
      line: "Drag along the fluid",
      slice: "Drag a ball through the slice",
      column: "Drag a laser beam through the fluid",
      volume: "Drag a laser beam through the fluid",
    },
    icon: "M12 12a2 2 0 0 1 4 0 4 4 0 0 1-8 0 6 6 0 0 1 12 0 8 8 0 0 1-16 0",
  },
  {
    name: "attract",
    label: "Attract",
    key: "a",
    hint: "Hold to pull the fluid in",
    needs: "stir",
    spaces: ["line", ...FLAT, "volume"],
    icon: "M4 4l5 5M9 5v4H5M20 4l-5 5M15 5v4h4M4 20l5-5M9 19v-4H5M20 20l-5-5M15 19v-4h4",
  },
  {
    name: "soliton",
    label: "Soliton",
    key: "t",
    hint: "Tap to place a soliton, or drag sideways to launch it",
    needs: "stir",
    spaces: ["line"],
    icon: "M2 7h3c4.5 0 4.5 12 7 12s2.5-12 7-12h3",
  },
  {
    name: "ring",
    label: "Ring",
    key: "g",
    hint: "Flick to launch a vortex ring",
    needs: "stir",
    spaces: SOLID,
    icon: "M4 12a4 8.5 0 1 0 8 0 4 8.5 0 1 0-8 0M8.5 12H22M18.5 8.5L22 12l-3.5 3.5",
  },
  {
    name: "line",
    label: "Line",
    key: "n",
    hint: "Draw a vortex line, or a closed loop",
    needs: "stir",
    spaces: SOLID,
    icon: "M8 21c9-6-1-12 8-18M7.5 10.2C5.4 10.6 4 11.3 4 12c0 1.4 3.6 2.5 8 2.5s8-1.1 8-2.5c0-.7-1.4-1.4-3.5-1.8",
  },
  {
    name: "vortex",
    label: "Vortex",
    key: "v",
    hint: "Tap to place a vortex. Curl clockwise for the other spin",
    needs: "stir",
    spaces: ["plane"],
    icon: "M4.6 8.5A8.2 8.2 0 1 1 3.9 13M4 4v4.7h4.7M9 12h6M12 9v6",
  },
  {
    name: "pair",
    label: "Pair",
    key: "d",
    hint: "Tap to launch a pair of vortices, or drag to aim it",
    needs: "stir",
    spaces: ["plane"],
    icon: "M1.5 12a4.8 4.8 0 1 0 9.6 0 4.8 4.8 0 1 0-9.6 0M12.9 12a4.8 4.8 0 1 0 9.6 0 4.8 4.8 0 1 0-9.6 0M4.5 12h3.6M6.3 10.2v3.6M15.9 12h3.6",
  },
  {
    name: "wall",
    label: "Wall",
    key: "w",
    hint: "Drag to draw a wall",
    needs: "stir",
    spaces: FLAT,
    isAlongZ: true,
    icon: "M3.5 5h17v14h-17zM3.5 9.7h17M3.5 14.3h17M12 5v4.7M8 9.7v4.6M16 9.7v4.6M12 14.3V19",
  },
  {
    name: "erase",
    label: "Erase",
    key: "e",
    hint: "Erase a wall that was drawn",
    needs: "stir",
    spaces: FLAT,
    isAlongZ: true,
    icon: "M14 4l7 7-9 9H7.5l-4.5-4.5zM8.5 9.8l6.7 6.9M12 20h8",
  },
  {
    name: "cool",
    label: "Cool",
    key: "k",
    hint: "Hold to calm the ripples",
    needs: "stir",
    spaces: FLAT,
    isAlongZ: true,
    icon: "M12 3v18M4.2 7.5l15.6 9M4.2 16.5l15.6-9M9.6 4.2L12 6.6l2.4-2.4M9.6 19.8l2.4-2.4 2.4 2.4M4 10.2l3.3-.9-.9-3.3M20 13.8l-3.3.9.9 3.3M4 13.8l3.3.9-.9 3.3M20 10.2l-3.3-.9.9-3.3",
  },
  {
    name: "boat",
    label: "Boat",
    key: "b",
    hint: "Tap to drop a boat",
    needs: "watch",
    spaces: FLAT,
    icon: "M3 16h18l-3 4H6zM12 16V3l7 10h-7M9 7l-4 6h4z",
  },
  {
    name: "loop",
    label: "Loop",
    key: "l",
    hint: "Draw a loop around some vortices",
    needs: "watch",
    spaces: ["plane", "slice"],
    icon: "M7 15.5C4.6 14.3 3 12.3 3 10c0-3.6 4-6.5 9-6.5s9 2.9 9 6.5-4 6.5-9 6.5c-1 0-2-.1-3-.4M6.5 15.8a1.7 1.7 0 1 0 3.4 0 1.7 1.7 0 1 0-3.4 0M8 17.5c0 1.8-1 3-3 3.5",
  },
];

/**
 * @param {Tool} tool
 * @param {Space} space
 */
export function hintFor({ hint, hints }, space) {
  return hints?.[space] ?? hint;
}

/**
 * What a drag does in a volume, and how else to move the view.
 * @param {Tool} tool
 */
export function gesturesInVolume(tool) {
  const also = ALSO[matchMedia("(pointer: coarse)").matches ? "touch" : "mouse"];
  return `${hintFor(tool, "volume")} · ${tool.name === "turn" ? also.turn : also.other}`;
}
