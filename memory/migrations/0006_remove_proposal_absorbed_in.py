from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0005_card_by_last_update"),
    ]

    operations = [
        migrations.RemoveField(model_name="proposal", name="absorbed_in"),
    ]
