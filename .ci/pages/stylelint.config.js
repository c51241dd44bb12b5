import { resolve } from "node:path";
import { OLDEST_BROWSER, overlaySources } from "./overlay-sources.js";

export default {
  plugins: ["stylelint-no-unsupported-browser-features"],
  rules: { "property-no-unknown": true, "unit-no-unknown": true },
  overrides: [
    {
      files: overlaySources(".css").map((file) => resolve(file)),
      rules: {
        "plugin/no-unsupported-browser-features": [
          true,
          // It takes minmax() for max(); the list of functions below does that job.
          {
            browsers: [OLDEST_BROWSER],
            ignorePartialSupport: true,
            ignore: ["css-math-functions"],
          },
        ],
        // Newer features that the plugin does not look for.
        "property-disallowed-list": [
          ...["gap", "row-gap", "column-gap", "aspect-ratio", "translate", "scale", "rotate"],
          ...[
            /^inset/,
            /^(margin|padding|border)-(block|inline)$/,
            "backdrop-filter",
            /^text-wrap/,
          ],
        ],
        "function-disallowed-list": [
          "min",
          "max",
          "clamp",
          "color-mix",
          "light-dark",
          /^(ok)?l(ab|ch)$/,
        ],
        "selector-pseudo-class-disallowed-list": ["is", "where", "has", "focus-visible"],
      },
    },
  ],
};
