"""spark-submit takes a script: spark-submit --master MASTER submit.py run JOB.toml --spark submit"""

import sys

from jobs.cli import main

sys.exit(main())
