import js from "@eslint/js";
import compat from "eslint-plugin-compat";
import es from "eslint-plugin-es-x";
import globals from "globals";
import { OLDEST_BROWSER, overlaySources } from "./overlay-sources.js";

const forbid = (message, ...names) => names.map((property) => ({ property, message }));

const MARKUP = forbid(
  "Users' text must stay text: build nodes with dom.js.",
  ...["innerHTML", "outerHTML", "insertAdjacentHTML"],
);
// The compat plugin cannot tell what a method is called on, so it misses these.
const NEWER_METHODS = forbid(
  `Not in ${OLDEST_BROWSER}.`,
  ...["at", "findLast", "findLastIndex", "toReversed", "toSorted", "toSpliced", "with"],
  ...["matchAll", "replaceAll", "replaceChildren", "getAnimations", "checkVisibility"],
);

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": ["error", ...MARKUP],
      "no-unused-vars": ["error", { ignoreRestSiblings: true }],
    },
  },
  {
    files: overlaySources(".js"),
    languageOptions: { ecmaVersion: 2019 },
    plugins: { compat, "es-x": es },
    settings: { browsers: [OLDEST_BROWSER] },
    rules: {
      ...es.configs["flat/restrict-to-es2019"].rules,
      "es-x/no-object-fromentries": "error",
      "compat/compat": "error",
      "no-restricted-properties": ["error", ...MARKUP, ...NEWER_METHODS],
    },
  },
];
