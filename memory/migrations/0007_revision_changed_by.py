from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0006_remove_proposal_absorbed_in"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="changed_by",
            field=models.CharField(default="", max_length=150),
        ),
    ]
