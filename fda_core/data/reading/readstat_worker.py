"""A script that runs the ReadStat library, so that a damaged file crashes this process and not the server.

It takes the reader's name and an encoding as arguments, and the file on standard input. It answers with two
pickles: what the file declares, then the same with its table. An error is answered by its message.
"""

import io
import pickle
import sys
from contextlib import suppress


def main(reader: str, encoding: str) -> None:
    import numpy as np
    import pyreadstat

    raw, parse = sys.stdin.buffer.read(), getattr(pyreadstat, reader)
    for is_first in (True, False):
        try:
            # As a dict, since importing pandas would take longer than most files do.
            answer = columns, about = parse(
                io.BytesIO(raw), metadataonly=is_first, encoding=encoding or None, output_format="dict"
            )
            for name, values in columns.items():
                if about.readstat_variable_types[name] != "string":
                    with suppress(TypeError):  # Dates stay as they are.
                        columns[name] = np.array(values, float)
        except Exception as error:
            answer = str(error)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
