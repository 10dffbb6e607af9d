"""The commands of the finetune stage."""

from entitype.common.cli import new_app
from entitype.finetune.commands.check import check
from entitype.finetune.commands.compare import compare
from entitype.finetune.commands.convert import convert
from entitype.finetune.commands.distill import distill
from entitype.finetune.commands.evaluate import evaluate
from entitype.finetune.commands.export import export
from entitype.finetune.commands.link import link
from entitype.finetune.commands.ls import ls
from entitype.finetune.commands.score import score
from entitype.finetune.commands.train import train
from entitype.finetune.commands.type import type_mentions

app = new_app()
for _command in (train, distill, export, evaluate, score, check, convert, compare, ls, link):
    app.command()(_command)
app.command("type")(type_mentions)
