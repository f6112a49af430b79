"""The parts that formats share. None of them is a format.

Finding and opening files: `source`, `stream`, `folder`, `splits`, `memo`.
Parsing them: `settings`, `lists`, `xml`, `regular`, and `lines` with `per_image` and `per_class`.
What their values mean, and where they were: `filenames`, `names`, `sizes`, `values`, `guessing`,
`places`.
"""
