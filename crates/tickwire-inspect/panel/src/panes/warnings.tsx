import { count } from "../format";
import type { Reading, WarningRow } from "../reading";
import { FigureButton, Pane, Sentence } from "../widgets/pane";

function Warning({ kind, end, count: times, sentence }: WarningRow) {
  const read = ({ warnings }: Reading) =>
    warnings.find((then) => then.kind === kind && then.end === end)?.count ?? 0;
  const figure = { label: `${kind} on the ${end}`, unit: "warnings", total: true, read };
  return (
    <li>
      <FigureButton figure={figure} text={`${count(times)}×`} />
      <span>
        On the {end}, <Sentence text={sentence} />.
      </span>
    </li>
  );
}

export function WarningsPane({ reading: { warnings } }: { reading: Reading }) {
  if (warnings.length === 0) return null;
  return (
    <Pane id="warnings" title="Warnings">
      <ul class="warnings">
        {warnings.map((row) => (
          <Warning key={`${row.end} ${row.kind}`} {...row} />
        ))}
      </ul>
    </Pane>
  );
}
