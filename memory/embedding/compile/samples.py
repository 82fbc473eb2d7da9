"""Texts for tuning a quantised model, and others for checking it. Both vary in kind and length."""

CALIBRATION = (
    "Which port does the staging database listen on?",
    "Maria moved to Lisbon last spring and now teaches pottery at weekends.",
    "Wow, that's great news! How did your sister react when you told her?",
    "Never run migrations on Friday: the replica lags by 40 minutes during the weekly export.",
    "TypeError: Cannot read properties of undefined (reading 'map') at render (App.tsx:88:14)",
    "def retry(call, attempts=3):\n    for _ in range(attempts):\n        yield call()\n",
    "# Release notes\n\n- Fix a crash when the cache is empty (#4127)\n- Require OpenSSL 3.2",
    "thanks",
    "订单服务的超时时间是多少？",
    "小李不吃辣，下周三过生日，想去海边住两天。",
    "长江发源于青藏高原，全长约六千三百公里，流经十一个省级行政区，最后在上海注入东海。",
    "部署前先执行 make check，确认 Redis 和 MySQL 都已经启动。",
    "会議は来週の火曜日、午後三時からに変更されました。",
    "Die Rechnung muss bis Ende März an die Buchhaltung geschickt werden.",
    "Резервные копии хранятся тридцать дней.",
    "La reunión se canceló porque el cliente estaba de viaje.",
)

_CHECK_SENTENCES = (
    "ok",
    "库",
    "What did we decide about logging?",
    "Where did Tom go on holiday in July?",
    "我表哥在哪家公司上班？",
    "每晚两点用 rsync 把订单库备份到 10.0.3.7。",
    "The user prefers short answers, British spelling and tabs over spaces.",
    "SELECT id, total FROM orders WHERE paid_at IS NULL ORDER BY id DESC LIMIT 20;",
    "景德镇以瓷器闻名，制瓷的历史可以追溯到汉代，宋朝时得到了现在的名字。",
    "Le déploiement a échoué à cause d'un certificat expiré.",
    "내일 아침에 비가 온다고 합니다 ☔",
    "Uploads over 2 GB failed because the proxy buffered them in /tmp.\nWe now stream them.",
)
# The last two fill the window, which is wider than the span of any local attention within it.
CHECK = (*_CHECK_SENTENCES, " ".join(_CHECK_SENTENCES * 2), "\n".join(CALIBRATION))
