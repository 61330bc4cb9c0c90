"""Records what Python's re does, for pattern_test.go: python3 record.py [RANDOM_CASES] > python.jsonl."""

# ruff: noqa: SIM905
import json
import random
import re
import sys
import warnings

TEXT = "port = 1\nsupport = 22\n\nÉté_x² a-b [c] {d} aab\tAB\x1c\n"
PATTERNS = r"""
^(?!sup)(?P<key>\w+)\s=\s\d (?m)^(\w+) (?m)$ (?m)^ $ \Z \w+ (?a)\w+ \W+ [\W\d]+ [^\W\d]+ [\s\S]{,7} \s+ (?a)\s+ \b \B
(?i)ÉT[é] (?i:a)B (?i)a(?-i:b) (?s)1.s 1.s x* x*? |a a|ab a{,2} a{2} {d} a{} a{1,2}? a*+a (?>a+)b (a)|(b) []c[]+ [^]a]
[a-c-e] [+--] [a\-c] [a-z-[aeiou]] [[:alpha:]] (?P<x>a)(a)(?P<y>b) (?P<x>a)(?P=x) (a)\1 (\[)?c(?(1)\]|x) (?<=a)b
(?<!a)b \x41\102 \u00c9 \0 [\101] a(?#note)b \# \- \< (?x)a#b (?m)^\s*$ (?m)^(?:port|support).*\n
( ) [ * a** \q \1 (a\1) (?<n>a) (?P<1>a) (?P=x) [z-a] [\d-z] a{3,1} \x4 \p{L} \h \G (?z) \400 ^*
""".split()
TEMPLATES = r"\1 \g<1>0 \g<0>\g<0> \g<k> \n\t\\ \. $1${k} \0 \101 \2 \3 \10 \g<no> \g \q \x41 é".split()
PIECES = r"a b a b . \w \s \S \b ^ $ \n [ab] [^a] ( ( ) ) (?: (?= (?! | | * + ? *? {2} {,1} \1".split()


def record(pattern, template, text):
    case = {"pattern": pattern, "template": template, "text": text}
    try:
        case["result"] = re.sub(pattern, template, text)
    except (re.error, IndexError):
        case["refused"] = True
    print(json.dumps(case, ensure_ascii=False))


warnings.simplefilter("ignore")
for pattern in [*PATTERNS, "(?x) a  - b  # note\n \\  [ []"]:
    record(pattern, r"<\g<0>>", TEXT)
for template in [*TEMPLATES, "\\"]:
    record(r"(?P<k>a)(x)?", template, "banana")
seeded = random.Random(1)
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 200):
    pattern = seeded.choice(["", "(?m)", "(?s)"]) + "".join(seeded.choices(PIECES, k=seeded.randint(1, 6)))
    record(pattern, r"<\g<0>>", "".join(seeded.choices("aab \n", k=seeded.randint(1, 8))))
