"""What users say that their videos show: folders of clips, tables, and the files of annotation tools."""
