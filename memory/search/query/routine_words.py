"""The everyday vocabulary of programming, which every project's cards and requests share."""

ENGLISH_TERMS = """
    abstract access account action add algorithm alias allow annotation api app append application
    apply approach architecture argument array assert assign async attribute auth authentication
    avoid await backend background backoff backup base bash basic behavior behaviour benchmark
    binary block body boolean branch break browser buffer bug build bump bundle button byte cache
    calculate call callback case catch change changelog character check ci class clean cleanup clear
    cli click client clone close code codebase collection column command comment commit common
    compare compatibility compatible compile compiler complete complex complexity component compute
    concurrent condition config configuration configure conflict connect connection console constant
    constructor container content context controller convert copy correct correctly count coverage
    crash create css csv current custom data database date dead debug declare decode decorator
    deduplicate default define delete dependency deploy deprecate design detail dev development
    dialog dict dictionary diff difference directory disable display div doc docker dockerfile
    docstring document documentation download draft drop dropdown duplicate edge edit element else
    empty enable encode end endpoint entry enum enumerate environment error escape event exception
    execute exist exit expect exponential export expression extend extension extract fail failure
    false fast faster fault feature fetch field file filter fix fixture flag flaky folder form
    format framework frontend function garbage generate generic git github gitignore global
    gracefully handle handler hash header helper helpful hook html http icon id ignore image
    implement implementation import improve include increase indent indentation index inherit init
    initialize inline input insert install instance integer integration interface invalid invoke
    item iterate java javascript job json key lambda large latest layout leak legacy length level
    library limit line link lint linter list load local lock log logger logic login lookup loop
    magic main makefile map match memory menu merge message method migrate migration miss mock mode
    model modify module move multiple mutex name nest network nil node none null number object open
    operation optimise optimize option optional order output override package page pagination
    parallel param parameter parse parser pass patch path pattern performance permission pin
    pipeline pointer port pr print private process production profile program properly property
    public pull push python query queue race raise random range readable readme rebase record
    recursion recursive reduce redundant refactor reference regex regression release reload remove
    rename render replace repo repository request require reset resize resolve resource response
    rest restart result retry return reuse revert review rewrite route row rule runtime safe save
    scaffold schema scope screen script search security segmentation select semaphore send separate
    serialize server service session setting setup shebang shell simple simplify single size skip
    slow sort source space spec speed split sql squash stack standard startup state statement static
    status step store stream string struct structure stub style suite summarise summarize support
    switch sync syntax system tab table tag task template temporary test text thread throw tidy
    timeout todo tool tooltip trace true typescript typo ui undefined undo unit unnecessary unused
    update upgrade upload url usage util utility valid validate validation variable verbose verify
    version view warn warning whitespace worker workflow wrap wrapper wrong yaml
"""

CHINESE_TERMS = """
    安全 安装 按钮 版本 报错 保存 备份 本地 崩溃 编写 编译 编码 遍历 变量 表单 表格 标签 并发 部署
    补充 参数 操作 测试 插入 查询 查找 查看 拆分 常量 超时 撤销 程序 持续 重构 重复 重试 重启 重写
    初始 处理 创建 错误 打包 打开 打印 代替 单元 导出 导入 登录 递归 调用 调试 定义 读取 端口 队列
    对象 发布 返回 方案 分支 分页 封装 服务 覆盖 复杂 改动 格式 更新 工具 功能 构建 关闭 合并 后端
    环境 缓存 回调 回滚 集成 继承 记录 加载 兼容 检查 简化 脚本 校验 接口 结构 结果 解决 解析 进程
    警告 镜像 开发 客户 空值 框架 类型 连接 列表 逻辑 枚举 命令 命名 模块 模式 模板 默认 目录 内存
    内容 排序 判断 配置 启动 迁移 前端 清理 清空 请求 区别 权限 日期 日志 删除 删掉 上传 设计 设置
    升级 生成 失败 实现 事件 输出 输入 数据 数组 属性 说明 算法 索引 提交 提取 提示 替换 添加 条件
    同步 推送 网络 文档 下载 显示 线程 响应 消息 新建 新增 性能 修复 修改 需求 循环 验证 样式 页面
    依赖 异步 异常 引用 优化 语法 元素 运行 增加 正则 支持 执行 指针 注释 转换 状态 字典 字段 字符
    组件 漏洞 泄漏 序列 原理 原因 出错 总结 目前 刚才 越界 名字 思路 注解 装饰 爬虫 动画
"""

ENGLISH_ORDERS = """
    add apply avoid benchmark break bump calculate change check clean clear close commit configure
    convert create debug delete disable document draft drop enable explain extract find fix format
    generate get give go handle implement improve increase inline install keep let's log look make
    mark merge migrate mock move open optimise optimize parse print profile put read rebase reduce
    refactor remove rename replace rerun resolve restart return revert review rewrite run scaffold
    send serialize set show simplify skip sort speed split squash stop summarise summarize switch
    throw tidy translate try turn undo update upgrade use validate wrap write
"""

CHINESE_ORDERS = "给 让 加 写 改 删 修 补 换 跑 生成 实现 新建 更新 提交 优化"
